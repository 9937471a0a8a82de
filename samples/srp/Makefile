# SPDX-License-Identifier: GPL-2.0-only
# Build with: make -C /lib/modules/$(uname -r)/build M=$PWD

obj-m += ibt_srp_disk.o
ibt_srp_disk-y := channel.o command.o disk.o initiators.o login.o main.o scsi.o

ccflags-y += -I/usr/src/ibtl/include -D'pr_fmt(fmt)=KBUILD_MODNAME ": " fmt'
KBUILD_EXTRA_SYMBOLS += /usr/src/ibtl/$(KERNELRELEASE)/Module.symvers
