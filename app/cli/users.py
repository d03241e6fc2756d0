"""`steadfit users`. Changes reach a running server at once."""

import time
from typing import Annotated

import typer

from app.cli.serve import DataDirectoryOption, open_store
from app.cli.terminal import escape_control_characters
from app.store.accounts import AccountRepository, generate_password, normalize_name

cli = typer.Typer(help="Manage who may sign in, and the work of removed users.", no_args_is_help=True)

NameArgument = Annotated[str, typer.Argument(callback=normalize_name)]
RemovedNameArgument = Annotated[str, typer.Argument(callback=normalize_name, help="A name or id from `users removed`.")]
AskOption = Annotated[bool, typer.Option("--ask", help="Type a password instead of getting a generated one.")]


def _get_password(ask: bool) -> str:
    return typer.prompt("Password", hide_input=True, confirmation_prompt=True) if ask else generate_password()


def _print_password(name: str, password: str, ask: bool) -> None:
    print(f"{name} can sign in with " + ("that password." if ask else f"the password {password} (shown only once)."))


@cli.command("add")
def add_user(name: NameArgument, ask: AskOption = False, data_dir: DataDirectoryOption = None) -> None:
    """Add a user."""
    with open_store(data_dir, create=True) as database:
        AccountRepository(database).add_account(name, password := _get_password(ask))
    _print_password(name, password, ask)


@cli.command("reset")
def reset_password(name: NameArgument, ask: AskOption = False, data_dir: DataDirectoryOption = None) -> None:
    """Give a user a new password, and sign them out everywhere."""
    with open_store(data_dir) as database:
        AccountRepository(database).reset_password(name, password := _get_password(ask))
    _print_password(name, password, ask)


@cli.command("remove")
def remove_user(name: NameArgument, data_dir: DataDirectoryOption = None) -> None:
    """End a user's access and close their shared links. Their work is kept."""
    with open_store(data_dir) as database:
        account = AccountRepository(database).remove_account(name)
    print(f"Removed {name} and closed their shared links. Any work is kept: see `steadfit users removed`.")
    if account.uses_oauth:
        print("Also take them off STEADFIT_OAUTH_ALLOWED, or the next start gives them a new account.")


@cli.command("list")
def list_users(data_dir: DataDirectoryOption = None) -> None:
    """Print every user's name."""
    with open_store(data_dir) as database:
        for account in AccountRepository(database).list_accounts():
            if account.can_sign_in:
                print(account.name)


@cli.command("removed")
def list_removed_users(data_dir: DataDirectoryOption = None) -> None:
    """Print the id of each removed user who has work, and how much."""
    from app.store.removed_work import list_removed_accounts

    with open_store(data_dir) as database:
        accounts = list_removed_accounts(database)
    for account in accounts:
        date = time.strftime("%Y-%m-%d", time.localtime(account.last_updated))
        print(f"{escape_control_characters(account.id)}: {account.format_counts()}, last changed {date}")
    if not accounts:
        print("No removed user has any work.")


@cli.command("transfer")
def transfer_work(
    removed_user: RemovedNameArgument, recipient: NameArgument, data_dir: DataDirectoryOption = None
) -> None:
    """Give a removed user's work to a current user. It arrives unshared."""
    from app.settings import Settings
    from app.store.removed_work import find_removed_account, transfer_items

    with open_store(data_dir) as database:
        account = find_removed_account(database, removed_user)
        transfer_items(database, account, recipient, Settings.load_from_environment().storage_mb)
    print(f"Transferred {account.format_counts()} from {escape_control_characters(account.id)} to {recipient}.")


@cli.command("delete-work")
def delete_work(
    removed_user: RemovedNameArgument,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask for confirmation.")] = False,
    data_dir: DataDirectoryOption = None,
) -> None:
    """Delete a removed user's work permanently."""
    from app.store.removed_work import delete_items, find_removed_account

    with open_store(data_dir) as database:
        account = find_removed_account(database, removed_user)
        description = f"{account.format_counts()} of {escape_control_characters(account.id)}"
        if not yes:
            typer.confirm(f"Permanently delete {description}?", abort=True)
        delete_items(database, account)
    print(f"Deleted {description}.")
