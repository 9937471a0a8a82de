# SPDX-License-Identifier: GPL-2.0-only

KVER ?= $(shell uname -r)
KDIR ?= /lib/modules/$(KVER)/build
VERSION := $(shell sed -n s/^PACKAGE_VERSION=//p dkms.conf)

need_headers = $(if $(wildcard $(KDIR)/Makefile),,\
	$(error No kernel headers in $(KDIR): install linux-headers-$(KVER), or kernel-devel on RPM systems))

.PHONY: modules clean install uninstall demo test

modules clean:
	$(need_headers)
	$(MAKE) -C $(KDIR) M=$(CURDIR) $@

install:
	$(need_headers)
	@scripts/dkms/install $(VERSION) $(KDIR)

uninstall:
	@scripts/dkms/uninstall

demo test:
	scripts/$@ $(ARGS)
