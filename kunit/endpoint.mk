# SPDX-License-Identifier: GPL-2.0-only
# Lets a module link the ping-pong sample's endpoint.o. Each module of one folder needs its own name.

endpoint_objects := $(obj)/endpoint.o $(patsubst %,$(obj)/%_endpoint.o,initiator partner stray)
$(endpoint_objects): $(dir $(lastword $(MAKEFILE_LIST)))../samples/pingpong/endpoint.c FORCE
	$(call if_changed_rule,cc_o_c)
