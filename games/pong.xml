<!-- Pong: two paddles and a ball, for one player or two. -->
<game title="Pong" size="960 600" background="#070818"
      xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
      xsi:noNamespaceSchemaLocation="../schemas/game.xsd">
  <include library="pause"/>
  <var name="ui_accent" value="#4cc9f0"/><var name="ui_paper" value="#0e1230"/>
  <var name="players" value="1"/>
  <var name="points_to_win" value="7"/>

  <axis name="left" label="Blue" negative="w" positive="s" pad="lefty dpady" player="1"/>
  <axis name="right" label="Pink" negative="up" positive="down" pad="lefty dpady" player="2"/>

  <!-- For engine.gym: the agent plays Blue, and sees the paddles and the ball as numbers of about 1. -->
  <gym scene="play" axes="left" ticks="4" score="west.score - east.score" end="scene.winner" seconds="600"
       observation="[west.y / 300 - 1, east.y / 300 - 1] + ([ball.x / 480 - 1, (ball.y - west.y) / 50, ball.vx / 1000, ball.vy / 1000] if ball else [0, 0, 0, 0])"/>

  <sound name="hit" wave="square" pitch="A4" seconds="0.09"/>
  <sound name="bump" wave="triangle" pitch="A3" seconds="0.09"/>
  <sound name="point" wave="saw" pitch="E4" slide="-14" seconds="0.4"/>
  <sound name="fanfare" wave="square" pitch="C5 E5 G5 C6 G5 C6" seconds="0.9"/>

  <particles name="spark" life="0.3 0.7" speed="60 480" damping="3" shape="spark" size="22 8" blend="add"/>
  <particles name="trail" life="0.5" speed="0" shape="glow" size="25 12" color="#ffffff48 #ffffff00"/>

  <template name="wall" x="480"><shape box="1200 40" fill="#070818" stroke="#7a6cff" stroke_width="3"/><collider/></template>

  <template name="paddle" y="300">
    <var name="color" value="white"/>
    <var name="facing" value="1"/>
    <var name="score" value="0"/>
    <var name="computer" value="false"/>
    <var name="error" value="0"/>
    <shape box="14 96" corner="7" fill="{self.color}"/>
    <entity><shape box="5 86" corner="2.5"/></entity>
    <collider box="14 96"/>
    <mover response="stop"/>
    <!-- The computer aims a little wrong, and waits in the middle while the ball is far away. -->
    <on event="tick" if="self.computer">
      <let name="coming" to="ball and ball.vx * self.facing lt 0 and abs(ball.x - self.x) lt 620"/>
      <let name="aim" to="ball.y + self.error if coming else 300"/>
      <set name="self.vy" to="clamp((aim - self.y) * 10, -370, 370)"/>
    </on>
    <on event="collide" with="ball"><set name="self.error" to="random(-42, 42)"/></on>
    <on event="goal">
      <add name="self.score" by="1"/>
      <play sound="point" if="not west.computer"/>
      <burst particles="spark" count="90" x="{clamp(other.x, 0, 960)}" y="{other.y}" tint="{self.color}"/>
      <spawn x="{other.x}" y="{other.y}"><shockwave range="800" speed="900" width="70" strength="30"/><lifetime seconds="1"/></spawn>
      <destroy target="other"/>
      <if that="self.score ge game.points_to_win and not west.computer">
        <emit event="won"/>
        <else><emit event="serve"><var name="toward" value="{self.facing}"/></emit></else>
      </if>
    </on>
  </template>

  <template name="ball" x="480" y="300">
    <var name="speed" value="420"/>
    <entity name="tail" z="-1"><emitter particles="trail" rate="900"/></entity>
    <shape circle="9"/>
    <collider/>
    <mover response="bounce"/>
    <on event="tick">
      <emit event="goal" target="west" if="self.x gt 975"/>
      <emit event="goal" target="east" if="self.x lt -15"/>
    </on>
    <on event="collide" with="wall"><play sound="bump" if="not west.computer"/></on>
    <!-- The further from the paddle's middle, the steeper the return. -->
    <on event="collide" with="paddle" if="event.nx * other.facing gt 0">
      <let name="heading" to="clamp((self.y - other.y) / 57, -1, 1) * 55"/>
      <set name="self.speed" to="min(self.speed * 1.06, 1100)"/>
      <set name="self.vx" to="cos(heading) * self.speed * other.facing"/>
      <set name="self.vy" to="sin(heading) * self.speed"/>
      <set name="tail.emitter.tint" to="other.color"/>
      <play sound="hit" speed="{self.speed / 420}" if="not west.computer"/>
      <burst particles="spark" count="16" tint="{other.color}"/>
    </on>
  </template>

  <template name="court">
    <bloom intensity="1.7" radius="40"/>
    <entity extends="wall" y="-8"/>
    <entity extends="wall" y="608"/>
    <entity name="west" extends="paddle" x="48"><var name="color" value="#4cc9f0"/></entity>
    <entity name="east" extends="paddle" x="912">
      <var name="color" value="#ff5d8f"/>
      <var name="facing" value="-1"/>
      <var name="computer" value="{game.players == 1}"/>
    </entity>
    <on event="start"><emit event="serve"><var name="toward" value="-1"/></emit></on>
    <on event="serve">
      <spawn name="ball" extends="ball" as="new"/>
      <wait seconds="0.9"/>
      <let name="heading" to="random(-25, 25)"/>
      <set name="new.vx" to="cos(heading) * new.speed * event.toward"/>
      <set name="new.vy" to="sin(heading) * new.speed"/>
    </on>
  </template>

  <template name="match" extends="button">
    <var name="players" value="1"/>
    <on event="click"><set name="game.players" to="self.players"/><goto scene="play" transition="wipe"/></on>
  </template>
  <template name="pause_items">
    <entity extends="button"><text value="New match"/><on event="click"><goto scene="play" transition="wipe"/></on></entity>
    <entity extends="button"><text value="Main menu"/><on event="click"><goto scene="title" transition="fade"/></on></entity>
  </template>

  <scene name="title" pausable="false">
    <entity extends="court">
      <entity name="west"><var name="computer" value="true"/></entity>
      <entity name="east"><var name="computer" value="true"/></entity>
    </entity>
    <entity x="480" y="150" z="1"><text value="PONG" size="150" weight="light" tracking="0.12" fill="#9fe6ff"/></entity>
    <entity extends="menu">
      <rect offset="0 80"/>
      <entity extends="match"><text value="One player"/></entity>
      <entity extends="match"><text value="Two players"/><var name="players" value="2"/></entity>
      <entity extends="settings_button"/><entity extends="quit_button"/>
      <entity extends="caption"><text value="Blue: {keys_of('left-')}, {keys_of('left+')}  ·  Pink: {keys_of('right-')}, {keys_of('right+')}"/></entity>
    </entity>
  </scene>

  <scene name="play">
    <var name="winner" value="none"/>
    <repeat count="15" as="i"><entity x="480" y="{27 + i * 39}" z="-2"><shape box="4 20" corner="2" fill="#3a3a8c"/></entity></repeat>
    <entity x="390" y="90" z="-2"><text value="{west.score}" size="120" weight="light" fill="#4cc9f0"/></entity>
    <entity x="570" y="90" z="-2"><text value="{east.score}" size="120" weight="light" fill="#ff5d8f"/></entity>
    <entity extends="court"/>
    <entity name="over" extends="menu" visible="false" scale="0.6">
      <entity name="banner" extends="heading"><text size="48"/></entity><entity extends="pause_items"/>
    </entity>
    <on event="tick">
      <let name="alone" to="game.players == 1"/>
      <set name="west.vy" to="clamp(axis('left') + alone * axis('right'), -1, 1) * 520"/>
      <set name="east.vy" to="axis('right') * 520" if="not alone"/>
    </on>
    <on event="won">
      <set name="scene.winner" to="other"/><play sound="fanfare"/>
      <set name="banner.text.value" to="'Blue wins' if other == west else 'Pink wins'"/><set name="banner.text.fill" to="other.color"/>
      <set name="over.visible" to="true"/><tween name="over.scale" to="1" seconds="0.4" ease="out_back"/>
    </on>
  </scene>

  <test name="the menu starts a game for two" scene="title">
    <press key="down"/><press key="space"/>
    <wait seconds="0.1"/>
    <expect that="game.players == 2 and not east.computer and west.score == 0"/>
  </test>
  <test name="a paddle moves, and stops at the wall" scene="play">
    <press key="w"/>
    <wait seconds="0.8"/>
    <expect that="round(west.y) == 60"/>
  </test>
  <test name="a hit off centre returns the ball steeper and faster" scene="play">
    <wait until="ball.vx"/>
    <set name="ball.y" to="west.y + 38"/><set name="ball.vy" to="0"/>
    <wait until="ball.vx gt 0" seconds="3"/>
    <expect that="35 lt atan2(ball.vy, ball.vx) lt 38 and hypot(ball.vx, ball.vy) gt 440"/>
  </test>
  <test name="the computer returns a serve" scene="play">
    <wait until="ball.vx"/>
    <set name="ball.vx" to="400"/><set name="ball.vy" to="120"/>
    <wait until="ball.vx lt 0" seconds="3"/>
    <expect that="ball.vx lt 0 and west.score == 0"/>
  </test>
  <test name="a player who hides in the corner loses, and can play again" scene="play">
    <press key="w"/>
    <wait until="scene.winner" seconds="120"/>
    <expect that="east.score == 7 and not ball and banner.text.value == 'Pink wins'"/>
    <click text="New match"/>
    <wait seconds="0.1"/>
    <expect that="east.score == 0 and ball"/>
  </test>
  <test name="the menus lead into the game, pause it, and lead back">
    <click text="One player"/><wait seconds="0.6"/><expect that="east.computer"/>
    <press key="escape"/><release key="escape"/><wait seconds="0.1"/><click text="Settings"/><wait seconds="0.1"/>
    <click text="Back"/><wait seconds="0.1"/><click text="Resume"/><wait seconds="0.1"/><expect that="scene.name == 'play' and time lt 0.8"/>
    <press key="pad_start"/><wait seconds="0.1"/><click text="Main menu"/><wait seconds="0.1"/><expect that="scene.name == 'title'"/>
  </test>
</game>
