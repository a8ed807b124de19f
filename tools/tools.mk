bin_PROGRAMS += tools/srack/srack
tools_srack_srack_SOURCES = \
	tools/srack/check.c \
	tools/srack/command.c \
	tools/srack/command.h \
	tools/srack/controller.c \
	tools/srack/controller.h \
	tools/srack/findings.c \
	tools/srack/findings.h \
	tools/srack/install.c \
	tools/srack/install.h \
	tools/srack/main.c \
	tools/srack/site.c \
	tools/srack/site.h \
	tools/srack/size.c \
	tools/srack/status.c
tools_srack_srack_LDADD = common/libcommon.la $(SLURM_LIBS) -ldl
