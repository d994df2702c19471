from lazyfeat.publishing.cli import app

app(prog_name="lazyfeat")
