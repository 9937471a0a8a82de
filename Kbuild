# SPDX-License-Identifier: GPL-2.0-only

obj-m += ibtl/

# IB_CORE_DIR holds the include/ and Module.symvers of an ib_core that is not the kernel's.
# MLNX_OFED and DOCA put theirs here.
IB_CORE_DIR ?= $(wildcard /usr/src/ofa_kernel/$(UTS_MACHINE)/$(KERNELRELEASE))
export IB_CORE_DIR
ifneq ($(IB_CORE_DIR),)
ifeq ($(and $(wildcard $(IB_CORE_DIR)/include/rdma/ib_verbs.h),$(wildcard $(IB_CORE_DIR)/Module.symvers)),)
$(error IB_CORE_DIR=$(IB_CORE_DIR) lacks include/rdma/ib_verbs.h or Module.symvers: install the development package of that ib_core)
endif
# kbuild reads this file for several purposes.
ifneq ($(filter %/Makefile.build,$(MAKEFILE_LIST)),)
$(info ibtl: building for the ib_core in $(IB_CORE_DIR))
endif
# No other flags come before the kernel's own include path.
NOSTDINC_FLAGS += -I$(IB_CORE_DIR)/include -I$(IB_CORE_DIR)/include/uapi
subdir-ccflags-y += $(addprefix -include ,$(wildcard $(IB_CORE_DIR)/include/linux/compat-2.6.h))
KBUILD_EXTRA_SYMBOLS += $(IB_CORE_DIR)/Module.symvers
# "make clean" reads no configuration.
else ifeq ($(CONFIG_MODULES)/$(CONFIG_INFINIBAND),y/)
$(error Kernel $(KERNELRELEASE) has no InfiniBand support: install one built with CONFIG_INFINIBAND, such as Debian's linux-image-amd64, and its headers)
endif
