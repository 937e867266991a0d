"""`ocbb doctor`: the runner, the findings and the checks that hold for any host. A host's own are in its folder."""
