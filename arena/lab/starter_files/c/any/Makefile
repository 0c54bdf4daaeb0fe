CFLAGS ?= -O2 -g -Wall -Wextra

# Add LDFLAGS=-static if the arena runs on another Linux machine than this one.
bot: $(wildcard *.c *.h)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $(filter %.c,$^) -lm

.PHONY: clean
clean:
	rm -f bot
