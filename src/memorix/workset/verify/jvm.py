"""Java and Kotlin: the Maven or Gradle module of a file, and a test by its class."""

import re
from dataclasses import replace

from memorix.workset.verify.command import Command, folder_of, operand, stem_of, within
from memorix.workset.verify.manifests import Manifests

_GRADLE = ("build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts")
_NEEDS_SIBLINGS = r"<dependency>(?:(?!</dependency>)[\s\S]){0,400}(?:\$\{project\.|-SNAPSHOT)"


def test(manifests: Manifests, path: str) -> Command | None:
    run, name = suite(manifests, path), stem_of(path)
    is_test = manifests.find(path, r"@\w*Test\b|extends \w*(?:Test|Spec|IT\b)|Spec\(")
    if not run or not is_test or not name.isidentifier() or manifests.find(path, rf"abstract class {name}\b"):
        return None
    if not run.source.endswith("pom.xml"):
        narrows = run.words[-1] not in ("allTests", "connectedAndroidTest")
        return replace(run, targets=(f"--tests={name}",)) if narrows else run
    if name.endswith("IT") and any(
        manifests.find(pom, "failsafe") for pom in manifests.above(path, "pom.xml")
    ):
        run, option = replace(run, words=(run.words[0], "verify", *run.words[2:])), "-Dit.test="
    else:
        option = "-Dtest="
    # The modules that `-am` builds first have no such test, which is a failure unless waived.
    plugin = "surefire" if option == "-Dtest=" else "failsafe"
    waiver = (f"-D{plugin}.failIfNoSpecifiedTests=false",) * ("-am" in run.words)
    return replace(run, words=(*run.words, *waiver), targets=(name,), option=option)


def suite(manifests: Manifests, path: str) -> Command | None:
    build = manifests.nearest(path, "pom.xml", *_GRADLE)
    if not build:
        return None
    module = folder_of(build)
    if build.endswith("pom.xml"):
        parents = [pom for pom in manifests.above(path, "pom.xml") if manifests.find(pom, "<module>")]
        listed = rf"<module>(?:[^<]*/)?{re.escape(module.rpartition('/')[2])}/?</module>"
        top = folder_of(parents[-1]) if any(manifests.find(pom, listed) for pom in parents) else module
        words: tuple[str, ...] = (_wrapper(manifests, top, "mvnw", "mvn"), "test")
        if module != top:
            words += (
                "-pl",
                operand(module, top),
                *(["-am"] if manifests.find(build, _NEEDS_SIBLINGS) else []),
            )
        return Command(words, build, top)
    top = folder_of(manifests.nearest(path, *_GRADLE[2:]) or build)
    # A project's name is whatever the settings script makes it; its folder is certain.
    where = ("-p", operand(module, top)) if module != top else ()
    task = _gradle_task(manifests, build, within(module, path))
    return Command((_wrapper(manifests, top, "gradlew", "gradle"), *where, task), build, top)


def checks(manifests: Manifests, path: str) -> list[Command]:
    return []  # the test run compiles, and lint plugins are bound to the build's own phases


def _wrapper(manifests: Manifests, folder: str, wrapper: str, tool: str) -> str:
    return f"./{wrapper}" if manifests.has(f"{folder}/{wrapper}".lstrip("/")) else tool


def _gradle_task(manifests: Manifests, build: str, path: str) -> str:
    found = re.match(r"src/(\w+)/", path)
    source_set = found[1] if found else "test"
    if source_set == "androidTest":
        return "connectedAndroidTest"
    if manifests.find(build, "multiplatform") or source_set.startswith("common"):
        # Most source sets there are shared between targets, and have no task of their own.
        return "jvmTest" if source_set in ("jvmMain", "jvmTest") else "allTests"
    if source_set.endswith("Test"):
        return source_set
    return "testDebugUnitTest" if manifests.find(build, r"^android *\{") else "test"
