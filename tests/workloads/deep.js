// Burns CPU time at the bottom of a recursion that is 1,000 calls deep.
function leaf() {
  let value = 1;
  for (let left = 1000000; left > 0; --left) value = (value * 31 + left) | 0;
  return value;
}

function descend(depth) {
  if (depth > 1) return descend(depth - 1) + 1;
  const start = process.cpuUsage();
  while (process.cpuUsage(start).user < 600000) leaf();
  return 0;
}

descend(1000);
