"""Charts as SVG: the geometry here, and the drawing in templates/charts/."""
