from services.bartleby import clearing, corrections, scheduled, topups
from services.bartleby.office import service

POLL_SECONDS = service.config.number("poll_seconds")

service.every(POLL_SECONDS, clearing.read_feed)
service.every(POLL_SECONDS, topups.consume)
service.every(POLL_SECONDS, scheduled.pay_due)
service.every(service.config.number("corrections_seconds"), corrections.book_new_files)
service.run()
