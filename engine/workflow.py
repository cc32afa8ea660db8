"""What people do: edit, verify, mark and review. The screens only draw it and forward keys."""
