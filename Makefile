# SPDX-License-Identifier: GPL-2.0-only

KVER ?= $(shell uname -r)
KDIR ?= /lib/modules/$(KVER)/build
PREFIX ?= /usr/local

# The scripts take these from the environment, so that no shell splits a path.
export KDIR PREFIX DESTDIR DEVICE

# need_plain_path PATH: kbuild quotes nothing, so it would build and clean in some other place.
SPECIAL := : % \# , = ; & | < > ( ) [ ] { } * ? ' " ` \ $$
need_plain_path = $(if $(word 2,$1)$(strip $(foreach c,$(SPECIAL),$(findstring $c,$1))),\
	$(error The kernel cannot build with a space or a special character in a path: $1))
# From Linux 6.13 on, a build directory names itself. kbuild would put a module's files into a copy
# of one, over its Makefile and Module.symvers.
original_kdir = $(shell sed -En 's|^(export )?KBUILD_OUTPUT *= */|/|p' $(KDIR)/Makefile)
need_no_copy = $(foreach place,$(original_kdir),$(if $(shell test $(place) -ef $(KDIR) || echo differs),\
	$(error $(KDIR) was copied or moved from $(place): correct KBUILD_OUTPUT in its Makefile)))
need_headers = $(call need_plain_path,$(KDIR))$(if $(wildcard $(KDIR)/Makefile),$(need_no_copy),\
	$(error No kernel headers in $(KDIR): install linux-headers-$(KVER), or kernel-devel on RPM systems))

# A module needs the tools that made its kernel.
kernel_has = $(shell grep -sx CONFIG_$1=y $(KDIR)/include/config/auto.conf)
TOOLS = $(if $(LLVM)$(filter command,$(origin CC)),,\
	$(if $(call kernel_has,LD_IS_LLD),$(if $(call kernel_has,CC_IS_CLANG),LLVM=1,LD=ld.lld),\
	$(if $(call kernel_has,CC_IS_CLANG),CC=clang)))

.PHONY: modules clean install install-tools uninstall check-hardware demo test bench torture

modules clean:
	$(call need_plain_path,$(CURDIR))$(need_headers)
	$(MAKE) -C $(KDIR) M=$(CURDIR) $(strip $(TOOLS) $@)

install:
	$(need_headers)
	$(if $(DESTDIR),$(error DKMS cannot install below DESTDIR; "make install-tools" can))
	@scripts/tools check
	@scripts/dkms/install
	@scripts/tools install

install-tools:
	@scripts/tools install

uninstall:
	@$(if $(DESTDIR),,scripts/dkms/uninstall)
	@scripts/tools uninstall

check-hardware:
	@scripts/check-hardware "$$DEVICE"

demo test bench torture:
	scripts/$@ $(ARGS)
