from lazyfeat_build.cli import app

app(prog_name="lazyfeat")
