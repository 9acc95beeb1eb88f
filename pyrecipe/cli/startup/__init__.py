"""The folder that `pyrecipe run` puts on PYTHONPATH, for Python to find its `sitecustomize`."""
