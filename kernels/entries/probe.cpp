#include "kernels/call.hpp"
