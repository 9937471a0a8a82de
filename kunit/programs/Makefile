# SPDX-License-Identifier: GPL-2.0-only
# Programs that use /dev/infiniband/umad* on the test subnet.

CFLAGS = -O2 -D_GNU_SOURCE -pthread -Wall -Wextra -Wno-missing-field-initializers -Werror
PROGRAMS = umad_compare umad_limits umad_threads umad_trips

all: $(PROGRAMS)

$(PROGRAMS): umad.o
umad_compare: scenes.o
dm_client: LDLIBS = -libumad
$(PROGRAMS:=.o) scenes.o umad.o: $(wildcard *.h)
