<!-- A plugin whose system is a plain esper loop. flock_columns.xml does the same on arrays. -->
<game title="Flocking, one bird at a time" size="960 600">
  <plugin file="flock_loop.py"/>
  <include file="parts/birds.xml"/>
  <var name="birds" value="120"/>
</game>
