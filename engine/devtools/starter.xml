<!-- Gather stars, and keep away from the mines that they wake. -->
<game title=$title id=$id size="960 600" background="#0d1030">
  <include library="pause"/>

  <!-- Try changing these first. -->
  <var name="player_speed" value="340"/>
  <var name="mine_speed" value="120"/>

  <var name="best" value="0" persist="true"/>

  <axis name="across" negative="left a" positive="right d" pad="leftx dpadx"/>
  <axis name="down" negative="up w" positive="down s" pad="lefty dpady"/>
  <control name="again" keys="space enter" pad="a"/>

  <sound name="ding" wave="triangle" pitch="E5 B5 E6" seconds="0.2"/>
  <sound name="boom" wave="noise" pitch="300" slide="-18" seconds="0.6"/>
  <particles name="spark" life="0.3 0.8" speed="60 380" damping="3" shape="spark" size="18 6" blend="add"/>
  <particles name="trail" life="0.4" speed="0" shape="glow" size="34 10" color="#40d0ff60 #40d0ff00"/>
  <particles name="dust" life="6" speed="2 10" shape="glow" size="7" color="#ffffff00 #ffffff90 #ffffff00"/>

  <template name="star">
    <shape points="0,-18 5,-7 17,-6 8,3 11,15 0,9 -11,15 -8,3 -17,-6 -5,-7" fill="gold"/>
    <collider sensor="true" circle="20"/>
    <oscillate angle="15" scale="0.1"/>
    <on event="collide" with="player">
      <add name="scene.score" by="1"/>
      <set name="game.best" to="max(game.best, scene.score)"/>
      <play sound="ding"/>
      <burst particles="spark" tint="gold"/>
      <spawn extends="mine" x="{self.x}" y="{self.y}"/>
      <spawn extends="star" x="{60 + (self.x + random(140, 640)) % 840}" y="{random(100, 540)}"/>
      <destroy/>
    </on>
  </template>

  <!-- A mine is faint and harmless for its first second. -->
  <template name="mine" spin="140">
    <var name="heading" value="{random(0, 360)}"/>
    <shape box="22 22" corner="4" fill="#ff4d7a" opacity="0.3"/>
    <confine bounce="true" margin="12"/>
    <on event="timer" after="1">
      <change><shape opacity="1"/><collider sensor="true" circle="10"/></change>
      <set name="self.vx" to="cos(self.heading) * game.mine_speed"/>
      <set name="self.vy" to="sin(self.heading) * game.mine_speed"/>
    </on>
  </template>

  <scene name="play">
    <var name="score" value="0"/>
    <entity name="view" x="480" y="300">
      <shape box="1020 660" gradient="radial-gradient(#232a66, #0d1030)"/>
      <emitter particles="dust" box="960 600" rate="14" warm="true"/>
      <camera/><bloom intensity="0.7"/>
    </entity>
    <entity extends="star" x="680" y="300"/>

    <entity name="player" x="280" y="300" z="1">
      <entity z="-1"><emitter particles="trail" rate="120"/></entity>
      <shape circle="13" fill="#8ff0ff"/><collider/><confine margin="13"/>
      <on event="tick">
        <set name="self.vx" to="lerp(self.vx, axis('across') * game.player_speed, 0.2)"/>
        <set name="self.vy" to="lerp(self.vy, axis('down') * game.player_speed, 0.2)"/>
      </on>
      <on event="collide" with="mine">
        <play sound="boom"/>
        <burst particles="spark" count="120" tint="#8ff0ff"/>
        <set name="view.camera.shake" to="14"/>
        <destroy/>
      </on>
    </entity>

    <entity layer="hud" x="480" y="46"><text value="{scene.score}" size="44" weight="bold"/></entity>
    <entity layer="hud" x="930" y="40"><text value="Best {game.best}" size="18" align="right" fill="#9aa6d8"/></entity>
    <entity layer="hud" x="480" y="568">
      <text value="{'Arrows or WASD to gather stars · Esc to pause' if player else 'Ouch! Space to play again'}" size="18" fill="#9aa6d8"/>
    </entity>
    <on event="press" control="again" if="not player"><goto scene="play" transition="fade"/></on>
  </scene>

  <test name="a star scores, and leaves a mine">
    <steer axis="across" to="1"/>
    <wait until="scene.score == 1" seconds="3"/>
    <expect that="scene.score == 1 and count('mine') == 1 and count('star') == 1"/>
  </test>
  <test name="a mine ends the round, and another can begin">
    <spawn extends="mine" x="{player.x}" y="{player.y}"/>
    <wait seconds="1.2"/><expect that="not player"/>
    <press control="again"/>
    <wait seconds="0.1"/><expect that="player and count('mine') == 0"/>
  </test>
</game>
