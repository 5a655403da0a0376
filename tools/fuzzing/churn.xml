<!-- Makes and discards a little of everything, with values that never come again. -->
<game size="160 120">
  <include library="pause"/>
  <var name="round" value="0"/>
  <material name="rock" texture="stones.png" carvable="true"/>
  <particles name="dust" life="0.5"/>
  <sound name="beep"/>

  <template name="junk" x="{random(20, 140)}" y="10"><lifetime seconds="1"/></template>
  <template name="ball" extends="junk">
    <shape circle="{random(2, 6)}" fill="rgb({randint(0, 255)}, 99, 99)"/><collider/><body/><occluder/>
    <on event="collide"><burst particles="dust"/><play sound="beep"/></on>
  </template>
  <template name="label" extends="junk">
    <text value="{tick}" size="{random(8, 30)}"/>
    <on event="start"><tween name="self.y" to="60" seconds="2"/><wait seconds="3"/></on>
  </template>
  <template name="frog" extends="junk">
    <sprite sheet="frog.json"/><animation clip="hop"/><light radius="40"/><navigator goal="80 70"/>
    <on event="timer" every="0.7"><carve circle="4" y="100"/></on>
  </template>
  <template name="jelly" extends="junk">
    <drawing file="jellyfish.svg" size="20 20"/><mask circle="{random(5, 9)}"/><shader file="plain.glsl"/>
  </template>

  <template name="stage">
    <bloom/>
    <entity x="80" y="110"><terrain box="160 20" material="rock"/></entity>
    <on event="timer" every="0.2">
      <spawn extends="{['ball', 'label', 'frog', 'jelly'][floor(time * 5 + 0.5) % 4]}"/>
    </on>
  </template>

  <scene name="day" gravity="0 200"><entity extends="stage"/></scene>
  <scene name="night" gravity="0 200" ambient="#333"><entity extends="stage"/></scene>
  <scene name="note"><entity x="80" y="60"><text value="Round {game.round}"/></entity></scene>
</game>
