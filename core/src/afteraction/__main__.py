"""Where the command starts. It imports nothing at first, so that an early Ctrl-C shows no traceback either."""


def start() -> None:
    try:
        from afteraction.cli.main import main

        main()
    except KeyboardInterrupt:
        raise SystemExit(130) from None


if __name__ == "__main__":
    start()
