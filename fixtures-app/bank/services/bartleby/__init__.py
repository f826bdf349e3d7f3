"""bartleby: the back office. It books the money that moves without a customer waiting."""
