from memorix.knowledge.documents.instructions import LoadedDocuments


def test_claudes_chat_app_has_not_loaded_what_claude_code_has(tmp_path):
    (tmp_path / "CLAUDE.md").write_text("Use tabs.\n")
    clients = ("claude", "claude-code", "claude-ai")
    assert ["CLAUDE.md" in LoadedDocuments(client, tmp_path) for client in clients] == [True, True, False]
