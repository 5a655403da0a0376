<!-- A plugin whose system takes whole NumPy columns. flock_loop.xml does the same in a loop. -->
<game title="Flocking, all birds at once" size="960 600">
  <plugin file="flock_columns.py"/>
  <include file="parts/birds.xml"/>
  <var name="birds" value="400"/>
</game>
