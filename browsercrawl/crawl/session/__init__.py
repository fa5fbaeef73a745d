"""What a seed carries from one page to the next: its cookies, and the gates that it has passed."""
