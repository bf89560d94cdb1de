"""Java and Kotlin: the Maven or Gradle module of a file, and a test by its class."""

import re
from dataclasses import replace

from memorix.capture.conversations.invocations import RUNNERS
from memorix.workset.verify.command import Command, Discovery, folder_of, operand, stem_of, within
from memorix.workset.verify.manifests import Manifests

_GRADLE = ("build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts")
_INTEGRATION = r"IT[A-Z]\w*|\w*IT(?:Case)?"
PACKAGES = ("pom.xml", *_GRADLE)
_NEEDS_SIBLINGS = r"<dependency>(?:(?!</dependency>)[\s\S]){0,400}(?:\$\{project\.|-SNAPSHOT)"


def discovery(manifests: Manifests, path: str) -> Discovery:
    name = stem_of(path)
    is_test = manifests.find(path, r"@\w*Test\b|extends \w*(?:Test|Spec|IT\b)|Spec\(")
    is_abstract = name.isidentifier() and manifests.find(path, rf"(?:abstract class|interface) {name}\b")
    if not is_test or not name.isidentifier() or is_abstract:
        return Discovery.NO_TEST
    if "/resources/" in path:  # a sample project, which the build doesn't compile
        return Discovery.NO_TEST
    # Gradle looks into every class. Maven goes by names, unless it is told others.
    is_told = _poms_with(manifests, path, r"<include>[^<]*(?:Test|Spec|\.java)")
    goes_by_name = manifests.nearest(path, "pom.xml") and not is_told
    is_left_out = goes_by_name and not re.fullmatch(rf"Test\w*|\w*(?:Tests?|TestCase)|{_INTEGRATION}", name)
    return Discovery.IF_NAMED if is_left_out else Discovery.FOUND


def test(manifests: Manifests, path: str) -> list[Command]:
    return [_narrowed(manifests, path, run) for run in suite(manifests, path)]


def _narrowed(manifests: Manifests, path: str, run: Command) -> Command:
    name = stem_of(path)
    if not run.source.endswith("pom.xml"):
        narrows = run.words[-1] not in ("allTests", "connectedAndroidTest")
        return replace(run, targets=(f"--tests={name}",)) if narrows else run
    plugin, option = "surefire", "-Dtest="
    if re.fullmatch(_INTEGRATION, name) and _poms_with(manifests, path, "failsafe"):
        plugin, option = "failsafe", "-Dit.test="
        run = replace(run, words=(run.words[0], "verify", *run.words[2:]))
    # The modules that `-am` builds first have no such test, which is a failure unless waived.
    waiver = (f"-D{plugin}.failIfNoSpecifiedTests=false",) * ("-am" in run.words)
    return replace(run, words=(*run.words, *waiver), targets=(name,), option=option)


def suite(manifests: Manifests, path: str) -> list[Command]:
    build = manifests.nearest(path, *PACKAGES)
    if not build:
        return []
    module = folder_of(build)
    if build.endswith("pom.xml"):
        parents = _poms_with(manifests, path, "<module>")
        listed = rf"<module>(?:[^<]*/)?{re.escape(module.rpartition('/')[2])}/?</module>"
        top = folder_of(parents[-1]) if any(manifests.find(pom, listed) for pom in parents) else module
        words: tuple[str, ...] = (_wrapper(manifests, top, "maven"), "test")
        if module != top:
            words += ("-pl", operand(module, top)) + ("-am",) * bool(manifests.find(build, _NEEDS_SIBLINGS))
        return [Command(words, build, top)]
    top = folder_of(manifests.nearest(path, *_GRADLE[2:]) or build)
    # A project's name is whatever the settings script makes it; its folder is certain.
    where = ("-p", operand(module, top)) if module != top else ()
    task = _gradle_task(manifests, build, within(module, path))
    return [Command((_wrapper(manifests, top, "gradle"), *where, task), build, top)]


def checks(manifests: Manifests, path: str) -> list[Command]:
    return []  # the test run compiles, and lint plugins are bound to the build's own phases


def _poms_with(manifests: Manifests, path: str, pattern: str) -> list[str]:
    return [pom for pom in manifests.above(path, "pom.xml") if manifests.find(pom, pattern)]


def _wrapper(manifests: Manifests, folder: str, runner: str) -> str:
    tool = RUNNERS[runner].words[0]
    return f"./{tool}w" if manifests.has(f"{folder}/{tool}w".lstrip("/")) else tool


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
