# SPDX-License-Identifier: GPL-2.0-only
# In a checkout: rpmbuild --build-in-place -bb rpm/ibtl.spec

# ibtlstat is a script beside its modules, and the sources must match their manifest.
%global __os_install_post %{nil}
%global tree /usr/src/ibtl-%{version}
%global about %{expand:
ibtl is a kernel module that gives other modules the illumos ibt_* calls on
top of ib_core: HCAs, ports, P_Keys, GIDs, events, channels, connections and
management datagrams.}

Name:		ibtl
Version:	%(sed -n s/^PACKAGE_VERSION=//p dkms.conf)
Release:	1%{?dist}
Summary:	illumos InfiniBand transport interface for Linux
License:	GPL-2.0-only
BuildArch:	noarch

%description %{about}

%package dkms
Summary:	illumos InfiniBand transport interface for Linux - DKMS source
Requires:	dkms diffutils findutils gcc kmod make
Requires(post):	dkms
Requires(preun):	dkms
Recommends:	ibtl-tools

%description dkms %{about}

This package has DKMS build the modules for each kernel, and keeps the symbol
versions that its consumers need.

%package dev
Summary:	illumos InfiniBand transport interface for Linux - headers
Requires:	ibtl-dkms = %{version}-%{release}
Provides:	ibtl-devel = %{version}-%{release}

%description dev %{about}

This package has the headers for building such modules, the manual and samples.

%package tools
Summary:	illumos InfiniBand transport interface for Linux - ibtlstat
Requires:	python3 >= 3.9

%description tools %{about}

This package has ibtlstat, which shows, searches and waits for what ibtl knows.

%install
scripts/dkms/stage %{buildroot}%{tree}
# The headers belong to ibtl-dev here, so the DKMS hook must leave them alone.
sed -i '/^POST_INSTALL=/s/"$/ --no-headers"/' %{buildroot}%{tree}/dkms.conf
install -D -m 644 -t %{buildroot}/usr/src/ibtl/include/ibtl include/ibtl/*.h
make install-tools DESTDIR=%{buildroot} PREFIX=/usr
gzip -9n %{buildroot}/usr/share/man/man8/ibtlstat.8
mkdir -p %{buildroot}/usr/share/doc/ibtl-dev
cp -r README.md CHANGELOG.md docs %{buildroot}/usr/share/doc/ibtl-dev
cp -r samples %{buildroot}/usr/share/doc/ibtl-dev/examples
chmod -R u=rwX,go=rX %{buildroot}/usr/share/doc/ibtl-dev

# rpm would write over a checkout, or over what "make install" left.
%pre dkms
if [ "$1" = 1 ]; then
	for file in /usr/src/ibtl/dkms.conf %{tree}/dkms.conf; do
		if [ -e "$file" ]; then
			echo "ibtl: ${file%%/*} is in the way; run 'make uninstall', then move it" >&2
			exit 1
		fi
	done
fi

%pre dev
if [ -e /usr/src/ibtl/dkms.conf ]; then
	echo "ibtl: /usr/src/ibtl is in the way; run 'make uninstall', then move it" >&2
	exit 1
fi

%preun dkms
dkms remove ibtl/%{version} --all || :

# By now the old version has gone, and the headers that consumers need are the new ones.
%posttrans dkms
for headers in /lib/modules/*/build/Makefile; do
	kernel=${headers#/lib/modules/}
	[ ! -e "$headers" ] || dkms install ibtl/%{version} -k "${kernel%%%%/*}" || :
done
%{tree}/scripts/dkms/rebuild-consumers %{version} || :

# An OFED has its sources here, and brings another ib_core.
%transfiletriggerin dkms -- /usr/src
%{tree}/scripts/dkms/follow-ib-core || :

%transfiletriggerpostun dkms -- /usr/src
[ ! -e %{tree}/dkms.conf ] || %{tree}/scripts/dkms/follow-ib-core || :

%files dkms
%license LICENSE
%{tree}

%files dev
%dir /usr/src/ibtl
/usr/src/ibtl/include
%doc /usr/share/doc/ibtl-dev

%files tools
/usr/bin/ibtlstat
/usr/share/ibtl
/usr/share/bash-completion/completions/ibtlstat
/usr/share/man/man8/ibtlstat.8.gz
