# SPDX-License-Identifier: GPL-2.0-only
# Lets a module link the ping-pong sample's endpoint.o. Two modules of one folder need two names.

$(obj)/endpoint.o $(obj)/stray_endpoint.o: $(dir $(lastword $(MAKEFILE_LIST)))../samples/pingpong/endpoint.c FORCE
	$(call if_changed_rule,cc_o_c)
