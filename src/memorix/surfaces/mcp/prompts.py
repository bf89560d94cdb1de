"""A project's active workflows as prompts, which clients offer as slash commands."""

from typing import TYPE_CHECKING

from mcp_types import GetPromptResult, ListPromptsResult, Prompt, PromptArgument, PromptMessage, TextContent

from memorix.core.text import one_line
from memorix.surfaces.mcp.tools import sendable
from memorix.surfaces.wording.workflows import workflow_text

if TYPE_CHECKING:
    from memorix.project import Project

_TASK = PromptArgument(name="task", description="What to apply the workflow to.", required=False)


def listed(project: "Project") -> ListPromptsResult:
    if not project.usable_workspace():
        return ListPromptsResult(prompts=[])
    from memorix.knowledge.workspace.workflows.operations import workflow_list

    return ListPromptsResult(
        prompts=[
            Prompt(
                name=workflow["id"],
                title=sendable(one_line(workflow["title"], 120)),
                description=sendable(one_line(workflow["description"] or workflow["title"], 300))
                + " (from the repository)" * workflow["from_repository"],
                arguments=[_TASK],
            )
            for workflow in workflow_list(project)["workflows"]
            if workflow["status"] == "active"
        ]
    )


def filled(project: "Project", name: str, task: str | None) -> GetPromptResult:
    """The whole workflow, with a caution for each of its references that no longer holds."""
    from memorix.knowledge.workspace.workflows.operations import workflow_show

    opened = workflow_show(project, name)
    ask = f"Follow this workflow for the task: {task}" if task and task.strip() else "Follow this workflow."
    content = TextContent(text=sendable(f"{ask}\n\n{workflow_text(opened)}"))
    return GetPromptResult(
        description=sendable(one_line(opened["title"], 120)),
        messages=[PromptMessage(role="user", content=content)],
    )
