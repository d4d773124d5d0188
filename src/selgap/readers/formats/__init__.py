"""Any file or array to a `Sheet` of named columns."""
