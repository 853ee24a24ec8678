// The release number. The Makefile and the packaging scripts read it from here.
#pragma once

#define FUZZBUDGET_RELEASE "0.3.0"
