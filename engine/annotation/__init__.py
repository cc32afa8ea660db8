"""What people do to the items: edit, approve, dispute and settle them."""
