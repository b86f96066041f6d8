#include "host/pmu/group_packer.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

namespace xprof {

GroupPacker::GroupPacker(const TryGroups& try_groups, std::optional<EventSpec> watchdog_event,
                         MetricIds& metric_ids)
    : try_groups_(try_groups), watchdog_event_(std::move(watchdog_event)), metric_ids_(metric_ids) {}

std::vector<EventSpec> GroupPacker::Group::MissingOf(const std::vector<EventSpec>& events) const {
  std::vector<EventSpec> missing;
  for (const EventSpec& event : events) {
    if (!metric_names.contains(event.metric.name)) missing.push_back(event);
  }
  return missing;
}

std::optional<GroupPacker::MetricNames> GroupPacker::PlaceTogether(const std::vector<EventSpec>& events) {
  // The groups that have some of the events are tried first, those with most of them before the others, since
  // each event that is there already spares a copy.
  std::vector<Group*> candidates;
  for (Group& group : groups_) {
    if (group.MissingOf(events).size() < events.size()) candidates.push_back(&group);
  }
  std::ranges::stable_sort(candidates, {},
                           [&](const Group* group) { return group->MissingOf(events).size(); });

  for (Group* group : candidates) {
    const std::vector<EventSpec> missing = group->MissingOf(events);
    if (!missing.empty() && !Fit(group->members.events, missing)) continue;
    for (const EventSpec& event : missing) AddToGroup(event, *group);
    return group->metric_names;
  }

  if (!Fit(events, /*more_events=*/{})) return std::nullopt;
  Group& group = groups_.emplace_back();
  for (const EventSpec& event : events) AddToGroup(event, group);
  return group.metric_names;
}

void GroupPacker::PlaceAnywhere(const EventSpec& event) {
  if (!placed_names_.contains(event.metric.name)) AddToGroup(event, groups_.emplace_back());
}

void GroupPacker::AddToGroup(EventSpec event, Group& group) {
  const std::string name = event.metric.name;
  const bool is_first = placed_names_.insert(name).second;
  if (!is_first) {
    event.metric.id = metric_ids_.Next();
    event.metric.name = fmt::format("{}@{}", name, event.metric.id);
    event.metric.kind = MetricKind::kCopy;
  }
  group.metric_names[name] = event.metric.name;
  group.members.events.push_back(std::move(event));
}

bool GroupPacker::Fit(const std::vector<EventSpec>& events, const std::vector<EventSpec>& more_events) const {
  // No ratio has fewer events, so a pair is left to the kernel's own check.
  constexpr size_t kPair = 2;

  EventGroup trial{events};
  trial.events.insert(trial.events.end(), more_events.begin(), more_events.end());
  // The kernel's check does not know that the watchdog holds a counter.
  if (watchdog_event_ && trial.events.size() > kPair) trial.events.push_back(*watchdog_event_);
  return !try_groups_({trial}).at(0).has_value();
}

std::vector<EventGroup> GroupPacker::DivideIntoTurns() const {
  std::vector<EventGroup> groups;
  groups.reserve(groups_.size());
  std::vector<std::vector<EventSpec>> events_of_turns;
  for (const Group& group : groups_) {
    const std::vector<EventSpec>& events = group.members.events;
    size_t turn = 0;
    while (turn < events_of_turns.size() && !Fit(events_of_turns[turn], events)) ++turn;
    if (turn == events_of_turns.size()) events_of_turns.emplace_back();

    events_of_turns[turn].insert(events_of_turns[turn].end(), events.begin(), events.end());
    groups.push_back({.events = events, .turn = static_cast<uint32_t>(turn)});
  }
  return groups;
}

std::vector<std::vector<EventGroup>> GroupPacker::DivideIntoRuns() const {
  std::vector<std::vector<EventGroup>> runs(1);
  for (const EventGroup& group : DivideIntoTurns()) {
    if (group.turn == runs.size()) runs.emplace_back();
    runs[group.turn].push_back({.events = group.events});
  }
  return runs;
}

}  // namespace xprof
