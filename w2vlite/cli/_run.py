"""`w2vlite run`."""

import click

from ..compat import run_patched


@click.command(
    context_settings={"ignore_unknown_options": True, "allow_interspersed_args": False, "help_option_names": ["--help"]}
)
@click.argument("program", nargs=-1, required=True, type=click.UNPROCESSED, metavar="(SCRIPT | -m MODULE) [ARGS]...")
@click.pass_context
def run(context: click.Context, program: tuple[str, ...]) -> None:
    """Run a gensim program on w2vlite, without changing it.

    When the program, or a Python process that it starts, imports Word2Vec, FastText, Doc2Vec, KeyedVectors or Phrases
    from gensim, it gets w2vlite's class. The last line on standard error says which models were trained.
    """
    if program[0] == "-h":  # as an option, it would also be found within -mMODULE
        click.echo(context.get_help())
    elif program[0].startswith("-") and program[0][:2] not in ("-", "-m", "-c"):
        raise click.UsageError(f"{program[0]} is no script; of Python's options, only -m and -c can be given")
    else:
        run_patched(program)
