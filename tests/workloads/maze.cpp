// maze ROUNDS: fixed work at the ends of ever new paths, 30 to 100 calls long, through 1024 functions.
#include <array>
#include <cstdlib>
#include <utility>

#include "burn.h"

constexpr size_t kRooms = 1024;
using Room = void (*)(uint64_t path, int steps);
extern const std::array<Room, kRooms> kDoors;

template <size_t Number>
KEEP void Visit(uint64_t path, int steps) {
  if (steps == 0) {
    SPIN(100000)
    return;
  }
  path = path * 6364136223846793005 + Number;
  kDoors[(Number * 8 + (path >> 61) + 1) % kRooms](path, steps - 1);
  NO_TAIL_CALL();
}

template <size_t... Numbers>
constexpr std::array<Room, kRooms> AllRooms(std::index_sequence<Numbers...> /*numbers*/) noexcept {
  return {Visit<Numbers>...};
}
const std::array<Room, kRooms> kDoors = AllRooms(std::make_index_sequence<kRooms>());

int main(int argc, char** argv) {
  const long rounds = argc > 1 ? std::strtol(argv[1], nullptr, 10) : 10000;
  for (long round = 0; round < rounds; ++round)
    kDoors[round % kRooms](round * 2654435761, static_cast<int>(30 + round % 71));
}
