#pragma once

#include <string>

#include "config/node.h"

// What stored files say of when and by what they were written.

namespace retort {

// Such as "2027-01-05T17:35:45Z".
std::string time_stamp();
ConfigNode versions_stamp();

}  // namespace retort
