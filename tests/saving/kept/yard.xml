<!-- The files beside this were written from it, in version 1. None of them may ever change. -->
<game id="yard" size="400 300">
  <plugin file="yard.py"/>
  <var name="best" value="0" persist="true"/>
  <var name="names" value="['Zoë': [1, 2]]" persist="true"/>
  <var name="log" value="[]"/>
  <var name="pet" value="none"/>
  <axis name="walk" negative="left" positive="right"/>
  <sound name="hum" seconds="1"/>
  <particles name="dust" life="3" speed="9"/>
  <template name="ant" vx="6"><var name="bag" value="['seeds': 1]"/><shape circle="3" fill="gold"/></template>
  <routine name="later"><var name="word" type="text"/><wait seconds="2"/><add name="game.log" by="[word]"/></routine>
  <scene name="yard" gravity="0 600">
    <var name="beats" value="0"/>
    <entity name="soil" x="200" y="280"><terrain box="400 40" fill="peru"/></entity>
    <entity name="crate" x="330" y="249"><shape box="20 20"/><collider/><body/></entity>
    <entity name="hero" x="40" y="249">
      <collider box="10 20"/><platformer move="walk" speed="30"/><fuel/><emitter particles="dust" rate="9"/>
      <state name="calm"><on event="timer" after="0.5"><become state="busy"/></on></state><state name="busy"/>
    </entity>
    <entity name="guard" x="20" y="40"><navigator speed="60"/><on event="start"><navigate x="200" y="40"/></on></entity>
    <entity name="sign" x="200" y="100"><text value="Beats: {scene.beats}"/></entity>
    <repeat count="3" as="i"><entity extends="ant" y="{150 + i * 10}"/></repeat>
    <on event="timer" every="0.4"><add name="scene.beats" by="1"/></on>
    <on event="start">
      <carve x="200" y="260" circle="15"/><music sound="hum"/><tween name="sign.z" to="4" seconds="4"/>
      <spawn extends="ant" name="queen" as="new"/><set name="game.pet" to="new"/><set name="new.bag.seeds" to="7"/>
      <destroy target="{all('ant')[0]}"/><set name="game.best" to="42"/>
      <each of="{['first', 'second']}" as="word"><call routine="later" word="{word}"/></each>
    </on>
  </scene>
  <scene name="map"><entity name="pin" vy="60"/></scene>
</game>
