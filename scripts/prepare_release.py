"""For the release workflow: checks the tag, names the repository where the registry needs it, prints notes.

python scripts/prepare_release.py TAG OWNER/NAME SERVER_URL
"""

import json
import re
import sys
from pathlib import Path


def prepare(root: Path, tag: str, repository: str, server_url: str) -> str:
    server = json.loads((root / "server.json").read_text("utf-8"))
    if tag != f"v{server['version']}":
        sys.exit(f"The tag is {tag}, but the version is {server['version']}. See CONTRIBUTING.md.")
    changes = (root / "CHANGELOG.md").read_text("utf-8")
    if not (notes := re.search(rf"(?ms)^## {re.escape(server['version'])}\n(.+?)(?=^## |\Z)", changes)):
        sys.exit(f"CHANGELOG.md has no section for {server['version']}.")

    url = f"{server_url}/{repository}"
    server["name"] = server["name"].replace("OWNER", repository.partition("/")[0])
    server["repository"] = {"url": url, "source": "github"}
    (root / "server.json").write_text(json.dumps(server, indent=2) + "\n", "utf-8")

    def with_full_links(text: str) -> str:
        """A package's page and a release's notes have no files beside them."""
        relative = r"(!?)(\[[^\]]*\]\()(?![a-z]+:|#)"
        return re.sub(relative, lambda at: f"{at[0]}{url}/{'raw' if at[1] else 'blob'}/{tag}/", text)

    # The registry believes that a package is ours if its description has this line.
    readme = with_full_links((root / "README.md").read_text("utf-8"))
    (root / "README.md").write_text(f"{readme}\n<!-- mcp-name: {server['name']} -->\n", "utf-8")
    return with_full_links(notes[1].strip())


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    print(prepare(Path(__file__).parents[1], *sys.argv[1:]))
