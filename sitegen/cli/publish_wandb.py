"""sitegen publish wandb"""

from sitegen.cli.console import say, say_problems
from sitegen.cli.options import reads_tree
from sitegen.request import Request


@reads_tree
def wandb(request: Request) -> None:
    """Send every run to Weights & Biases, with each group's config, scores and logs.

    The client's own WANDB_API_KEY, WANDB_ENTITY and WANDB_MODE say where to.

    \b
    Examples:
      sitegen publish wandb experiments/ --only 'en-nl/prod'
      WANDB_MODE=offline sitegen publish wandb experiments/
    """
    from sitegen import wording
    from sitegen.publishers.wandb_tree import publish_tree

    tree = publish_tree(request, say)
    if not request.quiet:
        say_problems(tree.problems)
        runs, groups = wording.count(len(tree.runs), "run"), wording.count(len(tree.groups), "group")
        print(f"Handed {runs} in {groups} to Weights & Biases.")
