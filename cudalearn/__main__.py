from cudalearn.cli import app

app(prog_name="cudalearn")
