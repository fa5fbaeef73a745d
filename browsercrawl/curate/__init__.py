"""What a curator does with a collection: describing, withholding, erasing, importing, recording and handing on."""
