"""What commands do on the user's side: reaching an operator, following its runs, and proving scenarios."""
