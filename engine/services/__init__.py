"""One function for each thing that a user can ask. Commands, screens and Python all call these.

A service takes plain values or a frozen request record, applies the defaults and the rules, and
returns a record. It raises `UserError` for anything that the user can mend.
"""
