from signalbox.cli import app

app(prog_name="signalbox")
