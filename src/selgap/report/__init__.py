"""Tables, figures and the HTML report: views of the results."""
