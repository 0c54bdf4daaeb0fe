"""`report`: from the marking rule, to the report, to the gradebook."""
