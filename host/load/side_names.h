// Tells the machines of a result apart, and which of them are cards.
#pragma once

#include "host/model/profile.h"

namespace xprof {

// Sets StreamInfo::is_on_card. In a result with sides, a card's notes get its name. Where merged results were
// taken on different targets with one host name, each gets the name that the user gave it.
void NameSides(Profile& profile);

}  // namespace xprof
