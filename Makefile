# SPDX-License-Identifier: GPL-2.0-only

KVER ?= $(shell uname -r)
KDIR ?= /lib/modules/$(KVER)/build
PREFIX ?= /usr/local
VERSION := $(shell sed -n s/^PACKAGE_VERSION=//p dkms.conf)

need_headers = $(if $(wildcard $(KDIR)/Makefile),,\
	$(error No kernel headers in $(KDIR): install linux-headers-$(KVER), or kernel-devel on RPM systems))

TOOL := $(DESTDIR)$(PREFIX)/bin/ibtlstat
TOOL_DIR := $(DESTDIR)$(PREFIX)/share/ibtl
MAN_PAGE := $(DESTDIR)$(PREFIX)/share/man/man8/ibtlstat.8
COMPLETION := $(DESTDIR)$(PREFIX)/share/bash-completion/completions/ibtlstat

.PHONY: modules clean install install-tools uninstall demo test bench torture

modules clean:
	$(need_headers)
	$(MAKE) -C $(KDIR) M=$(CURDIR) $@

install:
	$(need_headers)
	@scripts/dkms/install $(VERSION) $(KDIR)
	@$(MAKE) --no-print-directory install-tools

install-tools:
	install -D -m 755 -t $(TOOL_DIR) scripts/ibtlstat
	install -D -m 644 -t $(TOOL_DIR)/ibtl_stat scripts/ibtl_stat/*.py
	install -D -m 644 docs/ibtlstat.8 $(MAN_PAGE)
	install -D -m 644 scripts/ibtlstat.bash $(COMPLETION)
	mkdir -p $(dir $(TOOL))
	ln -sfr $(TOOL_DIR)/ibtlstat $(TOOL)

uninstall:
	@scripts/dkms/uninstall
	rm -rf $(TOOL) $(TOOL_DIR) $(MAN_PAGE) $(COMPLETION)

demo test bench torture:
	scripts/$@ $(ARGS)
