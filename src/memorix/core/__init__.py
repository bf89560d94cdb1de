"""What every package needs: ids, time, settings, errors, files, redaction, search terms and token counts."""
