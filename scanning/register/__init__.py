"""From files to items. A planner for each library type decides; `writing` makes it so."""
