# SPDX-License-Identifier: GPL-2.0-only
# Build with: make -C /lib/modules/$(uname -r)/build M=$PWD

obj-m += ibt_ported.o

ccflags-y += -I/usr/src/ibtl/include
KBUILD_EXTRA_SYMBOLS += /usr/src/ibtl/$(KERNELRELEASE)/Module.symvers
