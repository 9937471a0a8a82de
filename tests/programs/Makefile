# SPDX-License-Identifier: GPL-2.0-only
# Programs that the bats tests run in a guest.

CFLAGS = -O2 -D_GNU_SOURCE -pthread -Wall -Wextra -Wno-missing-field-initializers -Werror
LDFLAGS = -pthread
UMAD_PROGRAMS = umad_compare umad_limits umad_threads umad_trips

all: on-libc dm_client ibv_peer umad_compare

on-libc: $(filter-out umad_compare,$(UMAD_PROGRAMS)) disk_io
.PHONY: all on-libc

$(UMAD_PROGRAMS): umad.o
umad_compare: scenes.o
$(UMAD_PROGRAMS:=.o) scenes.o umad.o: $(wildcard *.h)

dm_client: LDLIBS = -libumad
ibv_peer: ibv_peer.o
ibv_peer: LDLIBS = -libverbs
ibv_peer.o: ../modules/protocol.h
